"""What `pygress check` prints: findings, and what they add up to for a migration."""
