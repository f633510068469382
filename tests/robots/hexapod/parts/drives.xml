<mujocoinclude>
  <contact>
    <pair geom1="ground" geom2="l1_foot"/>
    <pair geom1="ground" geom2="l2_foot"/>
    <pair geom1="ground" geom2="l3_foot"/>
    <pair geom1="ground" geom2="r1_foot"/>
    <pair geom1="ground" geom2="r2_foot"/>
    <pair geom1="ground" geom2="r3_foot"/>
  </contact>
  <actuator>
    <position joint="l1_coxa"/>
    <position joint="l2_coxa"/>
    <position joint="l3_coxa"/>
    <position joint="r1_coxa"/>
    <position joint="r2_coxa"/>
    <position joint="r3_coxa"/>
    <position joint="l1_femur"/>
    <position joint="l2_femur"/>
    <position joint="l3_femur"/>
    <position joint="r1_femur"/>
    <position joint="r2_femur"/>
    <position joint="r3_femur"/>
    <position joint="l1_tibia"/>
    <position joint="l2_tibia"/>
    <position joint="l3_tibia"/>
    <position joint="r1_tibia"/>
    <position joint="r2_tibia"/>
    <position joint="r3_tibia"/>
  </actuator>
</mujocoinclude>
