- id: datalint
  name: datalint
  description: Look for backdoor poison in training data.
  entry: datalint hook
  language: python
  files: (?i)\.(csv|tsv|jsonl|ndjson|parquet|arrow|feather)(\.(gz|zst|bz2))?$
  require_serial: true  # a check uses every core, and the files of one data set should meet in one call
