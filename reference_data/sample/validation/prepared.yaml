format: 1
references: public
files:
- PLOS_val.jsonl
- eLife_val.jsonl
