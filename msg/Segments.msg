# One frame's regions before they are ordered, as segmentation_node hands them to figure_ground_node.

std_msgs/Header header          # the picture's stamp and optical frame
Frame frame                     # what they were cut from
sensor_msgs/Image boundaries    # 8UC1 over the whole picture: 255 x the probability of a boundary
sensor_msgs/Image figure_side   # 8SC2 on the same grid: 127 x (dx, dy) towards the side that looks in front
Region[] regions                # without depth, rank, centroid or box
