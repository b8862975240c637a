# A stereo driver's rectified pair. Every parameter and its default is in docs/parameters.md.
# The /**/ in front of a node's name makes its section apply under any namespace.
/**/stereo_flow_node:
  ros__parameters:
    cameras: left,right  # the reference first; each has image_rect and camera_info under it
