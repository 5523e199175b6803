"""What a user can ask for. The command line, the API and the pytest plugin all call these."""
