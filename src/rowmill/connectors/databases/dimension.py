WriteDimension = None
