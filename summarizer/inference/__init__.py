"""What can be inferred from a flow's record: its settings, its tokens' rates and its prices."""
