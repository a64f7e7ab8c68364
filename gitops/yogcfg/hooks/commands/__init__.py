"""Install the set-ups, and judge a start, a commit or a push."""
