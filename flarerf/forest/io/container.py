from flarerf.forest.records.container import FileFormat as FileFormat
