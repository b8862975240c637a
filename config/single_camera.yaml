# One camera. Regions come from appearance and motion, have no depth, and their order is marked as monocular.
/**/stereo_flow_node:
  ros__parameters:
    cameras: camera  # has camera_info under it; "." for topics directly in the namespace
    image_topic: image_raw  # or image_raw/compressed; rectified here unless its name says rect
