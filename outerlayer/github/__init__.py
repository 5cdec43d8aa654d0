"""The only code that calls GitHub. It returns our own small types and raises our own errors."""
