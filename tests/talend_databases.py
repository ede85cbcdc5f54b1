"""Database nodes for the jobs of `talend_files`."""

from urllib.parse import urlsplit

from servers.databases import execute
from talend_files import java, node

PEOPLE = "*id:int, name"
ERRORS = ", errorCode, errorMessage"
PRODUCTS = {"sqlite": "SQLite", "postgresql": "Postgresql", "mariadb": "Mysql"}


class Shop:
    """Makes the nodes of one database."""

    def __init__(self, url):
        self.url, parts = url, urlsplit(url)
        self.product = PRODUCTS[parts.scheme]
        given = {"HOST": parts.hostname, "PORT": str(parts.port), "USER": parts.username}
        self.login = {name: java(v) for name, v in (given | {"DBNAME": parts.path[1:]}).items()}

    def node(self, role, schema="", number=1, *, within=False, rejects=False, **settings):
        place = {"USE_EXISTING_CONNECTION": True, "CONNECTION": f"t{self.product}Connection_1"}
        schemas = {"REJECT": schema + ERRORS} if rejects else None
        settings = (place if within else self.login) | settings
        return node(f"t{self.product}{role}_{number}", schema, schemas=schemas, **settings)

    def output(self, action="INSERT", schema=PEOPLE, number=1, **settings):
        settings = {"TABLE": '"people"', "DIE_ON_ERROR": True} | settings
        return self.node("Output", schema, number, DATA_ACTION=action, **settings)

    def fill(self, *rows):
        execute(self.url, "create table people (id int primary key, name varchar(20))")
        for each in rows:
            execute(self.url, f"insert into people values {each}")
        return self

    def people(self):
        return execute(self.url, "select * from people order by id")
