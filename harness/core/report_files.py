"""The reports' names. They stand apart so that a command which fails early can find them, and load nothing heavy."""

JSON_REPORT = "report.json"
HTML_REPORT = "report.html"
MARKDOWN_REPORT = "report.md"
JUNIT_REPORT = "junit.xml"
# These names are the run's own in every run folder, since several commands render them again.
REPORT_FILES = (JSON_REPORT, HTML_REPORT, MARKDOWN_REPORT, JUNIT_REPORT)
