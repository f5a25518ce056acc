"""What people and machines write, as templates such as `{d} {MMM} {y}`. `render` lists the placeholders."""
