"""What lies behind `mxfront profile` and `mxfront compare`: running and measuring a program."""
