"""The processes that `arcloop up` installs, starts and watches, and its demo projects."""
