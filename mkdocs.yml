site_name: hopsolve
site_dir: build/site
hooks: [docs/hooks.py]
exclude_docs: hooks.py
theme: {name: readthedocs, highlightjs: false}
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions: [{pymdownx.highlight: {noclasses: true}}, pymdownx.superfences, {toc: {permalink: true}}]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            merge_init_into_class: true
            heading_level: 3
nav:
  - index.md
  - Start: [tutorial.md, guide.md, dimod.md, comparison.md]
  - Problems: [models.md, recipes.md, graphs.md, classics.md, files.md]
  - Solving: [choosing.md, scale.md, gpu.md, analysis.md, networks.md, methods.md]
  - Look up: [reference.md, api.md, glossary.md, benchmarks.md, changelog.md]
  - Develop: [architecture.md, contributing.md]
