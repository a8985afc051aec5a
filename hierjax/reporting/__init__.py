"""What all reports share: curves, statistics, tables, figures and pages."""
