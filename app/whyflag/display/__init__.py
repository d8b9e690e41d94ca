"""Shows hostile text, and explanations of it, safely."""
