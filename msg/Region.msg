# One object in one picture, or the reason why a fixation gave none.

uint8 STATUS_OK=0
uint8 STATUS_INVALID_POINT=1  # not a finite point
uint8 STATUS_OUTSIDE_IMAGE=2
uint8 STATUS_BLANK_IMAGE=3    # nothing in the picture could bound a region
uint8 STATUS_EXPIRED=4        # the picture that the point belongs to is no longer held
uint8 STATUS_NO_FRAME=5       # no picture has arrived yet
uint8 STATUS_NO_TRANSFORM=6   # a 3D point could not be brought into the picture

uint8 CUE_APPEARANCE=1
uint8 CUE_DEPTH=2
uint8 CUE_MOTION=4

uint32 id                         # stays with the object from frame to frame; 0 unless the status is OK
uint8 status                      # a STATUS_ value; only an OK region has pixels
bool asked                        # true if a user asked for this object, now or earlier
float64 fixation_x                # px, the point that the region was cut around
float64 fixation_y                # px
sensor_msgs/RegionOfInterest roi  # px, the mask's bounding box in the picture
sensor_msgs/Image mask            # mono8 of the box's size: 255 inside, 0 outside
float64 confidence                # 0 to 1, the expected overlap (IoU) with the true object
uint8 cues                        # the CUE_ bits of the evidence used
float64 depth                     # m, the median along the optical axis; NaN if unknown
int32 rank                        # place in the depth order, 0 in front; -1 if not ordered
geometry_msgs/Point centroid      # m, of the visible surface; NaN if unknown
geometry_msgs/Pose box_pose       # m, the oriented box's centre, and its axes; the centre is NaN if unknown
geometry_msgs/Vector3 box_size    # m, along those axes; NaN if unknown
