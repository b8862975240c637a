# The whole picture split into regions, with their figure/ground order.

std_msgs/Header header    # the picture's stamp and optical frame
sensor_msgs/Image labels  # 32SC1, each pixel's region number; these are not the ids of `regions`
sensor_msgs/Image order   # 32FC1, no unit: each pixel's figural order, larger in front
bool monocular            # true if the order had no depth to go by
