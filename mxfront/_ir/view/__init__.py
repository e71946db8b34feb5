"""A graph as passes and users see it: with handles on its parts, and facts under keys."""
