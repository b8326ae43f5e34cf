"""The files of other libraries, which are extras: spaCy's DocBin and Parquet."""
