"""What Levenberg-Marquardt runs on: the problem, the search for valleys, the way down one."""
