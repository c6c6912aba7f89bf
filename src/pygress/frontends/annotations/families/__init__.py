"""One module for each group of annotations. They do not know each other; `catalog` lists them."""
