"""What an operation works in: its context, the policy in force, and fleets of repositories."""
