"""From a spec to a finished `Report`."""
