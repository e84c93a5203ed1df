"""A random forest that equals R's randomForest bit for bit."""
