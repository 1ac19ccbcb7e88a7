"""One reader for each format: text, workbooks, statistical packages, Parquet, frames and SQL."""
