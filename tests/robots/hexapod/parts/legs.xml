<mujocoinclude>
  <body pos="-0.22 0.35 0" euler="0 0 3.14159265">
    <joint name="l1_coxa" axis="0 0 1"/>
    <geom fromto="0 0 0 0.06 0 0"/>
    <body pos="0.06 0 0">
      <joint name="l1_femur" axis="0 1 0"/>
      <geom fromto="0 0 0 0.22 0 0.05"/>
      <body pos="0.22 0 0.05">
        <joint name="l1_tibia" axis="0 1 0"/>
        <geom name="l1_foot" fromto="0 0 0 0.03 0 -0.3"/>
      </body>
    </body>
  </body>
  <body pos="-0.22 0 0" euler="0 0 3.14159265">
    <joint name="l2_coxa" axis="0 0 1"/>
    <geom fromto="0 0 0 0.06 0 0"/>
    <body pos="0.06 0 0">
      <joint name="l2_femur" axis="0 1 0"/>
      <geom fromto="0 0 0 0.22 0 0.05"/>
      <body pos="0.22 0 0.05">
        <joint name="l2_tibia" axis="0 1 0"/>
        <geom name="l2_foot" fromto="0 0 0 0.03 0 -0.3"/>
      </body>
    </body>
  </body>
  <body pos="-0.22 -0.35 0" euler="0 0 3.14159265">
    <joint name="l3_coxa" axis="0 0 1"/>
    <geom fromto="0 0 0 0.06 0 0"/>
    <body pos="0.06 0 0">
      <joint name="l3_femur" axis="0 1 0"/>
      <geom fromto="0 0 0 0.22 0 0.05"/>
      <body pos="0.22 0 0.05">
        <joint name="l3_tibia" axis="0 1 0"/>
        <geom name="l3_foot" fromto="0 0 0 0.03 0 -0.3"/>
      </body>
    </body>
  </body>
  <body pos="0.22 0.35 0" euler="0 0 0">
    <joint name="r1_coxa" axis="0 0 1"/>
    <geom fromto="0 0 0 0.06 0 0"/>
    <body pos="0.06 0 0">
      <joint name="r1_femur" axis="0 1 0"/>
      <geom fromto="0 0 0 0.22 0 0.05"/>
      <body pos="0.22 0 0.05">
        <joint name="r1_tibia" axis="0 1 0"/>
        <geom name="r1_foot" fromto="0 0 0 0.03 0 -0.3"/>
      </body>
    </body>
  </body>
  <body pos="0.22 0 0" euler="0 0 0">
    <joint name="r2_coxa" axis="0 0 1"/>
    <geom fromto="0 0 0 0.06 0 0"/>
    <body pos="0.06 0 0">
      <joint name="r2_femur" axis="0 1 0"/>
      <geom fromto="0 0 0 0.22 0 0.05"/>
      <body pos="0.22 0 0.05">
        <joint name="r2_tibia" axis="0 1 0"/>
        <geom name="r2_foot" fromto="0 0 0 0.03 0 -0.3"/>
      </body>
    </body>
  </body>
  <body pos="0.22 -0.35 0" euler="0 0 0">
    <joint name="r3_coxa" axis="0 0 1"/>
    <geom fromto="0 0 0 0.06 0 0"/>
    <body pos="0.06 0 0">
      <joint name="r3_femur" axis="0 1 0"/>
      <geom fromto="0 0 0 0.22 0 0.05"/>
      <body pos="0.22 0 0.05">
        <joint name="r3_tibia" axis="0 1 0"/>
        <geom name="r3_foot" fromto="0 0 0 0.03 0 -0.3"/>
      </body>
    </body>
  </body>
</mujocoinclude>
