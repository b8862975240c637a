# Motion between two pictures. Every map covers the whole of the later one.

std_msgs/Header header                  # the later picture's stamp and optical frame
builtin_interfaces/Time previous_stamp  # the earlier picture's stamp
sensor_msgs/Image vectors               # 32FC2, px: add (dx, dy) to a point to find where it was in the earlier picture
sensor_msgs/Image confidence            # 32FC1, 0 to 1
sensor_msgs/Image residual              # 32FC2, px: `vectors` less the head's turn
sensor_msgs/Image moving                # 32FC1, px: the motion that neither the head's turn nor parallax explains
