"""What any daemon needs: its settings, a log that cannot hold it up, and a clean stop."""
