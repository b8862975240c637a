# One moment, as stereo_flow_node hands it to the other nodes. Each map covers the whole picture, on a grid of its own.

std_msgs/Header header              # the reference picture's stamp and optical frame
sensor_msgs/Image image             # bgr8, rectified
float64[12] projection              # px: its 3x4 matrix, row by row; all zero without calibration
sensor_msgs/Image inverse_depth     # 32FC1, 1/m, NaN where unknown; empty without a source of depth
sensor_msgs/Image depth_confidence  # 32FC1, 0 to 1; empty likewise
Flow flow                           # its maps are empty when there is no usable earlier picture
