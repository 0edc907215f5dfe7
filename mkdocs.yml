site_name: lpn
site_description: Latent Program Networks in Equinox, with pluggable search strategies
use_directory_urls: false

theme:
  name: material
  font: false
  features: [content.code.copy]

nav:
  - Start here: index.md
  - Search:
      - Concepts: concepts.md
      - Choose a strategy: strategies.md
      - Write an optimizer: writing-strategies.md
      - Compare and tune: tuning.md
      - The benchmark suite: suite.md
      - Search a function of your own: functions.md
      - Latents: latents.md
      - Discrete programs: discrete.md
  - Models and training:
      - Bring your own data: your-data.md
      - Training: training.md
      - Change the loss and the posterior: own-loss.md
      - Search inside your own training loop: own-loop.md
      - Domains and kinds of model: domains.md
      - Bundled models: models.md
  - Applications:
      - Solve your files: solving.md
      - File formats: files.md
      - The arc model: arc.md
      - The rules model: rules.md
      - Fill a table: text.md
      - The text model: text-model.md
      - Routes and rewards: rewards.md
      - The paper's experiments: experiments.md
  - Reference:
      - Results: results.md
      - Speed, GPU and TPU: scaling.md
      - Architecture: architecture.md
      - API reference: api.md
      - Changelog: changelog.md

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src, strategies]
          options:
            heading_level: 2
            members_order: source
            separate_signature: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_submodules: false

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
