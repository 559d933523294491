name: segprop
display_name: segprop
categories: [Segmentation, Annotation]
contributions:
  commands:
    - id: segprop.widget
      title: Segment from strokes
      python_name: segprop.apps.napari.widget:SegpropWidget
    - id: segprop.tracks
      title: Open tracked objects
      python_name: segprop.apps.napari.tracks:reader_for
  readers:
    - command: segprop.tracks
      filename_patterns: [objects.csv]  # a reader of folders would be offered for every folder that is dropped
  widgets:
    - command: segprop.widget
      display_name: Segment from strokes
