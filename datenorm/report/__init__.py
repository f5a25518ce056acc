"""The typed report and its views for people. It may import `reading` and `model`, and reads no file of a lake."""
