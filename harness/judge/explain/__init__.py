"""Why are two values not equal? Nothing here decides a pass or a failure."""
