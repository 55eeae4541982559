"""What a replay means: measures, findings and recommendations."""
