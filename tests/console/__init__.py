"""The console in real browsers. It is a package so that its files share one server and one browser."""
