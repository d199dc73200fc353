site_name: operantlab
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from the internet
exclude_docs: "*.py"
extra_css: [site.css]
markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences
hooks: [docs/source_for_reference.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            extensions: [docs/source_for_reference.py:DeclaredParameters]
            filters: ["!^_"]
            merge_init_into_class: true
            show_root_heading: true
            show_root_members_full_path: false
            show_source: false
nav:
  - index.md
  - Watch agents:
      - watch-tutorial.md
      - lab.md
  - Run sweeps:
      - sweep-tutorial.md
      - chamber.md
      - sweeps.md
      - monte-carlo.md
      - pyetbd.md
  - Build a social model:
      - social-tutorial.md
      - social-models.md
      - social-toolkit.md
      - brains.md
      - Built-in social models:
          - social-replications.md
          - classroom.md
          - cooperation.md
          - foraging.md
          - group-models.md
  - Research tools:
      - Procedures and schedules:
          - schedules.md
          - experiments.md
          - clinic.md
          - own-schedule.md
      - Learners:
          - agents.md
          - etbd.md
          - expectancy.md
          - own-agent.md
      - Your data and calibration:
          - analysis.md
          - data.md
          - calibration.md
      - phenomena.md
  - Background:
      - validation.md
      - performance.md
      - architecture.md
      - reference.md
