"""One module for each label format. Each turns a file into annotations."""
