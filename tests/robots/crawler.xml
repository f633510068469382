<mujoco model="crawler">
  <!-- A planar sledge that drags itself along y with one arm: general actuators with no limits, a slide joint,
       a passive tail, and no floor. -->
  <worldbody>
    <body name="sledge" pos="0 0 0.3">
      <joint type="hinge" axis="1 0 0"/>
      <joint type="slide" axis="0 0 1"/>
      <joint type="slide" axis="0 1 0"/>
      <geom type="box" size="0.08 0.15 0.04" mass="3"/>
      <body pos="0 0.15 0.04">
        <joint name="shoulder" axis="1 0 0" range="-70 70"/>
        <geom type="capsule" size="0.015" fromto="0 0 0 0 0.15 0.08" mass="0.2"/>
        <body pos="0 0.15 0.08">
          <joint name="elbow" axis="1 0 0"/>
          <geom type="capsule" size="0.015" fromto="0 0 0 0 0.04 -0.1" mass="0.15"/>
          <body pos="0 0.04 -0.1">
            <joint name="spike" type="slide" axis="0 0 -1" range="-0.02 0.05"/>
            <geom type="capsule" size="0.01" fromto="0 0 0 0 0 -0.04" mass="0.05"/>
          </body>
        </body>
      </body>
      <body pos="0 -0.15 0.03">
        <joint name="tail" axis="1 0 0" stiffness="0.2" damping="0.01"/>
        <geom type="capsule" size="0.01" fromto="0 0 0 0 -0.1 0.04" mass="0.03"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <general joint="spike"/>
    <general joint="elbow" dyntype="filter" dynprm="0.02"/>
    <general joint="shoulder" gear="2" gainprm="5" biastype="affine" biasprm="0 -5 -0.1"/>
  </actuator>
</mujoco>
