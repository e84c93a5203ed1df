from flarerf.forest.records.fields import to_parts as to_parts
