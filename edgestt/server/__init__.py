"""One service that knows no protocol, and a server for each protocol."""
