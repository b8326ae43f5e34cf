"""From a path to bytes and text: folders and archives, encodings, XML, and the limits on all of them."""
