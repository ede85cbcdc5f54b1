Sql = None
