"""From tasks to answers: batching, the compiled programs, and voting."""
