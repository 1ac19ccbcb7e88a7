"""Event studies, and the treatments that call for one."""
