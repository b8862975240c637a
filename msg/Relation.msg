# How two regions that touch in the picture stand to each other.

uint8 KIND_UNKNOWN=0
uint8 KIND_OCCLUDES=1  # `front` hides part of `back`
uint8 KIND_CONTACT=2   # they touch in space

uint32 front        # a region's id
uint32 back         # a region's id
uint8 kind          # a KIND_ value
float64 confidence  # 0 to 1
