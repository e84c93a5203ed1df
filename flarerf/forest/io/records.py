from flarerf.forest.records.files import load_record as load_record
from flarerf.forest.records.files import save_record as save_record
