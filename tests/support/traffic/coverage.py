"""Which annotations a test's requests met. It holds `@pytest.mark.shows` to its word."""

met = set()  # by the running test; tests/conftest.py clears and reads it


class AnnotatedHosts:
    """The annotations on the Ingresses that one gateway was given."""

    def __init__(self):
        self._files = {}

    def replace(self, file, objects):
        self._files[file] = by_host = {}
        for obj in objects:
            if isinstance(obj, dict) and obj.get("kind") == "Ingress":
                names = [key.rpartition("/")[2] for key in obj.get("metadata", {}).get("annotations") or ()]
                for rule in obj.get("spec", {}).get("rules", ()) if names else ():
                    by_host.setdefault(rule.get("host"), set()).update(names)

    def note_request(self, host):
        for by_host in list(self._files.values()):
            met.update(by_host.get(host, ()))
