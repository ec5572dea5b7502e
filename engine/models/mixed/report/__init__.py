"""What every kind of mixed model shows of its subjects."""
