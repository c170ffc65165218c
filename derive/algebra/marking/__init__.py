"""Mark a student's derivative, and name the slip in a wrong one."""
